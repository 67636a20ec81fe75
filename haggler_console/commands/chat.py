"""`haggler chat`: haggles with the agent in the terminal, or suggests a reply to a pasted conversation."""

import codecs
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from haggler_console.service_options import client_options

if TYPE_CHECKING:
    from haggler import Reply, Session

_CONVERSATION_BYTES = 4 * 2**20
_COMMANDS = "/offer PRICE, /accept, /reject, /quit, /notes TEXT"


@click.command()
@click.argument("title", required=False)
@click.option("--asking", metavar="PRICE", help="The asking price.")
@click.option(
    "--role",
    type=click.Choice(["seller", "buyer"]),
    default="seller",
    help="The agent's side. You take the other.",
)
@click.option("--limit", metavar="PRICE", help="The agent's floor or ceiling.  [default: from the valuation]")
@click.option("--target", metavar="PRICE", help="A price that the agent takes at once.")
@click.option("--description", default="", help="The listing's text.")
@click.option("--category", default="")
@click.option("--currency", default="", help="An ISO 4217 code.  [default: the market's]")
@click.option("--photo", "photos", type=click.Path(path_type=Path), multiple=True)
@click.option("--notes", default="", help="What the agent may tell and promise, beyond the listing.")
@click.option("--backend", default="", help="[default: planner]")
@click.option("--stance", type=click.Choice(["firm", "balanced", "quick"]), default="balanced")
@click.option("--seed", type=int)
@click.option(
    "--agent", "address", metavar="HOST:PORT", help="A running agent.  [default: one for this chat alone]"
)
@click.option(
    "--valuation", metavar="HOST:PORT", default="localhost:50051", help="Used when --agent is not given."
)
@click.option("--reasons", is_flag=True, help="Show the reason for each reply, as the owner sees it.")
@click.option(
    "--suggest",
    type=click.File("rb"),
    help='Suggest the next reply to this file\'s "buyer:" and "seller:" lines. - reads standard input.',
)
@client_options
def chat(
    title: str | None,
    asking: str | None,
    description: str,
    category: str,
    currency: str,
    photos: tuple[Path, ...],
    address: str | None,
    valuation: str,
    reasons: bool,
    suggest: BinaryIO | None,
    access: dict[str, Any],
    **mandate: Any,
) -> None:
    """Haggle with the agent over the item TITLE."""
    from haggler import Listing, NegotiationClient
    from haggler_console.local_agent import local_agent, print_aside

    if title is None:
        if not sys.stdin.isatty() or suggest:
            raise click.UsageError('say what the item is: haggler chat "TITLE" --asking PRICE')
        title = click.prompt("What is the item?", prompt_suffix=" ")
        asking = asking or click.prompt("What is the asking price?", prompt_suffix=" ")
    item = Listing(title, description, category, asking, currency=currency, photos=photos)
    with NegotiationClient(address, **access) if address else local_agent(valuation, access) as client:
        if suggest:
            reply = client.suggest(item, _text(suggest), **mandate)
            for notice in reply.notices:
                print_aside(notice)
            _show(mandate["role"], reply, reasons=True)
            return
        session = client.start(item, **mandate)
        for notice in session.notices:
            print_aside(notice)
        _converse(session, mandate["role"], reasons)


def _text(file: BinaryIO) -> str:
    raw = file.read(_CONVERSATION_BYTES + 1)
    if len(raw) > _CONVERSATION_BYTES:
        raise click.UsageError(f"the conversation is over the limit of {_CONVERSATION_BYTES // 2**20} MB")
    try:
        return raw.decode("utf-16" if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8")
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")


def _converse(session: "Session", role: str, reasons: bool) -> None:
    from haggler import InvalidInput, NotPossible
    from haggler_console.local_agent import print_aside, print_line, print_outcome

    print_aside(f"The agent is the {role}. Type a message, or {_COMMANDS}. Ctrl-D leaves.")
    reply = session.open()
    _show(role, reply, reasons)
    while reply.status != "no_deal":
        try:
            line = input("You:    " if sys.stdin.isatty() else "").strip()
        except EOFError:
            return
        if not line:
            continue
        if not sys.stdin.isatty():
            print_line("you", line)
        if line == "/quit" and reply.status == "deal":
            return
        try:
            answer = _send(session, line)
        except (InvalidInput, NotPossible) as error:
            print_aside(str(error))
            continue
        if answer:
            _show(role, answer, reasons)
            if answer.status != reply.status:
                print_outcome(answer)
            reply = answer


def _send(session: "Session", line: str) -> "Reply | None":
    from haggler import InvalidInput

    command, _, rest = line.partition(" ")
    if not command.startswith("/"):
        return session.say(line)
    if command == "/offer":
        return session.offer(rest.strip(" $£€"))
    if command == "/notes":
        session.amend(notes=f"{session.info().notes}\n{rest}")
        return None
    if command not in ("/accept", "/reject", "/quit"):
        raise InvalidInput(f"the commands are {_COMMANDS}")
    return getattr(session, command[1:])()


def _show(role: str, reply: "Reply", reasons: bool) -> None:
    from haggler_console.local_agent import print_aside, print_line

    print_line(role, reply.text)
    if reasons:
        print_aside(reply.reason)
        for question in reply.unanswered:
            print_aside(f"For you to answer: {question}")

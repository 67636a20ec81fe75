"""Two agents haggling with each other over gRPC, for the demo."""

from dataclasses import replace
from itertools import cycle, islice

from haggler import Listing, Reply, format_money
from haggler_console.local_agent import local_agent, print_aside, print_line, print_outcome
from haggler_console.terminal import out, printable

_MOST_TURNS = 60


def self_play(valuation: str, item: Listing, seed: int = 1) -> Reply:
    """Plays a buyer against a seller, prints the conversation, and returns its last reply.

    `valuation` is the address of a running valuation service, from which each side derives its limit.
    """
    with local_agent(valuation) as client:
        seller = client.start(item, "seller", seed=seed)
        listed = seller.info().item  # with the price that the seller asks, if the listing had none
        buyer = client.start(
            replace(item, price=listed.price, currency=listed.currency), "buyer", seed=seed + 1
        )
        assert listed.price is not None
        out.print(
            f"{printable(item.title)}, asking {format_money(listed.price, listed.currency)}", style="bold"
        )
        for role, session in (("seller", seller), ("buyer", buyer)):
            print_aside(f"To the {role}'s owner: {' '.join(session.notices)}")
        reply = buyer.open()
        print_line("buyer", reply.text)
        for role, session in islice(cycle((("seller", seller), ("buyer", buyer))), _MOST_TURNS):
            if reply.status != "open":
                break
            reply = session.say(reply.text)  # only the words cross the table
            print_line(role, reply.text)
        print_outcome(reply)
        return reply

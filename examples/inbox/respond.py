"""Answers a marketplace's inbox with an agent that has a stock: messages in and replies out, as JSON lines.

python respond.py [AGENT_ADDRESS] < messages.jsonl

For a real marketplace, call `respond` from its webhook, and put its own API in `send`.
"""

import json
import os
import sys
import time

from haggler import HagglerError, NegotiationClient, Reply, Unavailable, format_money

PAUSES = (1, 2, 4)  # seconds before each new try


def respond(agent: NegotiationClient, message: dict[str, str]) -> None:
    try:
        reply = answer(agent, message)
    except HagglerError as error:
        tell_seller(message, f"not answered: {error}")
        return
    if reply.text:  # there is none while the seller has taken over
        send(message, reply.text)  # the text alone: the rest of a reply is for the seller
    if reply.act == "accept" and reply.price is not None:
        tell_seller(message, f"deal at {format_money(reply.price, reply.currency)}")
    for question in reply.unanswered:
        tell_seller(message, f"needs your answer: {question!r}")


def answer(agent: NegotiationClient, message: dict[str, str]) -> Reply:
    """The message's id makes it safe to try again."""
    pauses = list(PAUSES)
    while True:
        try:
            return agent.answer(message["item"], message["from"], message["text"], id=message["id"])
        except Unavailable:
            if not pauses:
                raise
            time.sleep(pauses.pop(0))


def send(message: dict[str, str], text: str) -> None:
    print(json.dumps({"to": message["from"], "in_reply_to": message["id"], "text": text}), flush=True)


def tell_seller(message: dict[str, str], news: str) -> None:
    print(f"{message['item']}, {message['from']}: {news}", file=sys.stderr)


if __name__ == "__main__":
    address = sys.argv[1] if len(sys.argv) > 1 else "localhost:50052"
    with NegotiationClient(address, token=os.environ.get("HAGGLER_TOKEN", "")) as client:
        for line in filter(str.strip, sys.stdin):
            respond(client, json.loads(line))

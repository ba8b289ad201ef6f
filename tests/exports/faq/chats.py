"""Invented support chats."""

from tests.builders import session

DELIVERY = "How long does delivery take?", "Standard delivery takes 3 working days."
PASSWORD = "How do I reset my password?", "Choose Forgot password on the sign-in page."
GIFT_CARD = "Can I pay with a gift card?", "Yes, you can enter its code at checkout."


def chat(id, texts, gold="Q A0", roles=None, **meta):
    roles = roles or ["customer", "agent"] * len(texts)
    return session(roles[: len(texts)], gold, id=str(id), texts=list(texts)).model_copy(update={"meta": meta})


def chats(*pairs, start=0):
    return [chat(number, pair) for number, pair in enumerate(pairs, start)]

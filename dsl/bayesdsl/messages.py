"""Marks text for gettext, and fills its named slots. Every message is one whole sentence or label."""


def tr(message: str, /, **slots: object) -> str:
    """The message with its {slots} filled."""
    return message.format(**slots) if slots else message


def trn(singular: str, plural: str, count: float, /, **slots: object) -> str:
    """The form that suits the count, which also fills the slot {count}."""
    return tr(singular if count == 1 else plural, count=f"{count:,.0f}", **slots)


def N_(message: str) -> str:
    """The message unchanged: this marks one in a table, which `tr` fills when it is used."""
    return message

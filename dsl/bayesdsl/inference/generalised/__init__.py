"""Binary, count and ordinal outcomes, with fixed and random terms. docs/methods.md gives the method."""

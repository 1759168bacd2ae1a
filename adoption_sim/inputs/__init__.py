"""The tables that users bring: physicians, their ties, their judgements and observed curves."""

"""The dashboard. Only `page`, `sidebar`, `panels` and `server` need the `app` extra."""

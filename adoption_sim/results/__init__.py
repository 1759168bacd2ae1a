"""From runs to tables, and what the tables say."""

"""What the PostgreSQL and SQLite stores share: nearly all their logic, and most of their SQL."""

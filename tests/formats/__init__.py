"""Each store's data as each release wrote it. The `v*` folders are never edited."""

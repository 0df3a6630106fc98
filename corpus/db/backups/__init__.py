"""A whole corpus in one file: pg_dump's SQL, gzipped, under a line that says what it is."""

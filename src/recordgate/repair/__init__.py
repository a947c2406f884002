"""`repair`: copies the records that pass, and sets the rest aside."""

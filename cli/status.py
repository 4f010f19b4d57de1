"""The exit statuses. A signal gives 128 plus its number."""

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130

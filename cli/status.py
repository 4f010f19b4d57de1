"""The exit statuses. A signal gives 128 plus its number."""

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130

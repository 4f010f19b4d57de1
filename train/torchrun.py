"""What torchrun tells a process, by its environment variables. Nothing here needs torch."""

import os


def torchrun_id() -> str | None:
    """Return the name that all the processes and restarts of a torchrun job share, or None outside torchrun."""
    return os.environ.get("TORCHELASTIC_RUN_ID")


def torchrun_restarts() -> int:
    """Return how often torchrun has restarted the job. Each machine counts for itself, so they may disagree."""
    return int(os.environ.get("TORCHELASTIC_RESTART_COUNT", "0"))


def torchrun_size() -> int:
    """Return the number of processes in the job, which is 1 outside torchrun."""
    return 1 if torchrun_id() is None else int(os.environ.get("WORLD_SIZE", "1"))


def torchrun_machines() -> int:
    """Return the number of machines in the job, which is 1 outside torchrun."""
    return 1 if torchrun_id() is None else int(os.environ.get("GROUP_WORLD_SIZE", "1"))


def torchrun_rank() -> int:
    """Return this process's number in the job. The leader's is 0."""
    return 0 if torchrun_id() is None else int(os.environ.get("RANK", "0"))

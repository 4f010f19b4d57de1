"""What other trainers call our keys: Stable-Baselines3, its zoo, and CleanRL."""

import difflib
from collections.abc import Collection

_OURS = {
    "algorithm": "algo",
    "total_steps": "total_timesteps n_timesteps timesteps steps max_steps",
    "tables": "n_envs num_envs",
    "n_step": "n_steps",  # SB3's DQN means this by it, and its PPO the length of a rollout
    "rollout_steps": "n_steps num_steps train_freq train_frequency",
    "device": "cuda gpu use_gpu",
    "threads": "num_threads n_threads",
    "net_arch": "policy_kwargs hidden_sizes",
    "batch_size": "minibatch_size",
    "learning_rate": "lr",
    "final_learning_rate": "anneal_lr",
    "n_epochs": "update_epochs epochs num_epochs",
    "clip_range": "clip_coef",
    "ent_coef": "entropy_coef",
    "target_update_interval": "target_network_frequency",
    "exploration_initial_eps": "start_e",
    "exploration_final_eps": "end_e",
    "eval_every": "eval_freq",
    "eval_matches": "n_eval_episodes eval_episodes",
    "duelling": "dueling",
    "optimizer": "optimiser optimizer_class",
    "network": "policy",
    "workers": "num_workers n_workers world_size",
}


def intended_key(key: str, valid: Collection[str]) -> str | None:
    """Return the valid key that another trainer calls `key`, or of which it is a misspelling, or None."""
    meant = [ours for ours, theirs in _OURS.items() if key in theirs.split()]
    if meant:
        return next((ours for ours in meant if ours in valid), None)
    of_like_length = [name for name in valid if abs(len(name) - len(key)) < 3]
    near = difflib.get_close_matches(key, of_like_length, n=1, cutoff=0.8)
    return near[0] if near else None

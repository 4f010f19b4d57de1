# Self-play PPO for longer than quickstart, with the keys that are most worth changing.
algorithm: ppo
seed: 0
total_steps: 3e7
players: 2
rules: texas

net_arch: [256, 128]
learning_rate: 2e-3
ent_coef: 0.08        # high at first: with hidden cards, a policy that settles early settles badly
final_ent_coef: 0.01
gae_lambda: 0.3       # low, because a critic that sees the cards can be trusted
critic_sees_cards: yes
equal_stakes: yes

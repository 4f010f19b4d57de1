# The raw card planes and all 61 actions. It learns far more slowly than `compact`, as it must
# find out for itself what a hand is worth and that suits are alike.
algorithm: ppo
seed: 0
total_steps: 3e7
players: 2
rules: texas

encoding: cards
net_arch: [256, 128]
ent_coef: 0.03
gae_lambda: 0.6

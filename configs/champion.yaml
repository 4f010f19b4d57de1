# One network for every preset and table size, by self-play alone. Repeats in a list add weight.
algorithm: ppo
seed: 31
total_steps: 1.1e8
players: [2, 2, 2, 2, 3, 4, 4, 4, 6, 9]
rules: [texas, texas, texas, texas, texas, texas, scat, scat, scat, scat, scat, blitz, county, blind, points, wild, high_low]

share_exponent: 1.7
equal_stakes: yes
critic_sees_cards: yes
gae_lambda: 0.3
net_arch: [256, 128]
tables: 2040
rollout_steps: 16
learning_rate: 2e-3
ent_coef: 0.08
final_ent_coef: 0.01

eval_matches: 8000
eval_against: [guide, expert]
threads: 1

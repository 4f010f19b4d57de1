# The network that `champion-2` plays while three or more players are in. Repeats in a list add weight.
algorithm: lookahead
seed: 31
start_from: champion
total_steps: 1.2e8
players: [3, 4, 4, 4, 4, 4, 6, 9]
rules: [texas, scat]
random_rules: 0.15
odd_starts: 0.02
opponents: {self: 9, champion: 9, expert: 1, guide: 1}

encoding: odds
net_arch: [256, 128, 128, 128, 128]
critic_arch: [128, 128, 128]
critic_reads_cards: no
critic_head_start: 1.5e6
hindsight: 0.15
max_importance: 1
td_lambda: 0.8
removes_later_luck: no
exploration: 0.02
corrects_exploration: no
temperature: 0.02
final_temperature: 0.01
compare_within: 0.07
tables: 2048
rollout_steps: 12
batch_size: 4096
learning_rate: 4e-4
muon_learning_rate: 0.008

eval_every: 2e7
eval_matches: 8000
eval_against: [champion]

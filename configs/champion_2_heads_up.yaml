# The network that `champion-2` plays once two players are left.
algorithm: lookahead
seed: 31
start_from: champion#heads_up
total_steps: 1.2e8
rules: [texas, scat]
random_rules: 0.12
odd_starts: 0.03
opponents: {self: 9, champion: 9, expert: 1, guide: 1}

encoding: odds
net_arch: [256, 128, 128, 128, 128, 128]
critic_arch: [128, 128, 128]
critic_reads_cards: no
critic_head_start: 1e6
hindsight: 0.1
max_importance: 1
td_lambda: 0.8
removes_later_luck: no
plays_replies: yes
exploration: 0.02
corrects_exploration: no
temperature: 0.03
final_temperature: 0.012
tables: 2048
rollout_steps: 12
batch_size: 4096
learning_rate: 4e-4
muon_learning_rate: 0.008

eval_every: 2e7
eval_matches: 20000
eval_against: [champion]

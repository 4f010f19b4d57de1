# The network that `champion-2` plays once two players are left.
algorithm: lookahead
seed: 31
start_from: champion#heads_up
total_steps: 1.2e8
players: 2
rules: [texas, scat]
random_rules: 0.12
odd_starts: 0.03
opponents: {self: 9, champion: 9, expert: 1, guide: 1}

encoding: odds
net_arch: [256, 128, 128, 128, 128, 128]
critic_arch: [128, 128, 128]
critic_reads_observation: yes
critic_head_start: 1e6
share_exponent: 1.7
hindsight: 0.1
exploration: 0.02
removes_luck: yes
plays_replies: yes
temperature: 0.03
final_temperature: 0.012
tables: 2048
rollout_steps: 12
batch_size: 4096
optimizer: muon
learning_rate: 4e-4
muon_learning_rate: 0.008
muon_weight_decay: 0.03

eval_every: 2e7
eval_matches: 20000
eval_against: [champion]
threads: 1

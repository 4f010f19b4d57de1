# The network that `champion-2` plays once two players are left.
algorithm: lookahead
seed: 31
start_from: champion#heads_up
total_steps: 7e7
players: 2
rules: [texas, scat]
random_rules: 0.2
odd_starts: 0.04
opponents: {self: 12, champion: 6, expert: 1, guide: 1}

encoding: odds
net_arch: [256, 128]
critic_arch: [128, 64]
critic_reads_observation: yes
critic_head_start: 1e6
share_exponent: 1.7
hindsight: 0.3
temperature: 0.035
final_temperature: 0.015
tables: 2048
rollout_steps: 12
batch_size: 4096
optimizer: muon
learning_rate: 4e-4
muon_learning_rate: 0.004

eval_every: 1e7
eval_matches: 8000
eval_against: [champion]
threads: 1

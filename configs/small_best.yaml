# The least exploitable recipe that we have found: small-lookahead, larger and longer, with fewer random moves.
algorithm: lookahead
seed: 1
rules: small
total_steps: 2.99e7

encoding: odds
temperature: 0.06
final_temperature: 0.018
exploration: 0.12
plays_replies: yes
removes_luck: yes
sample_moves: yes
critic_arch: [128, 128]
critic_reads_observation: yes

net_arch: [192, 128]
rollout_steps: 16
batch_size: 2048
optimizer: muon
muon_learning_rate: 0.01
muon_weight_decay: 0.03

eval_every: 5e6
eval_exploitability: yes
eval_against: expert
threads: 1

# Magnetic mirror descent, as tuned for the benchmark.
algorithm: mmd
rules: small
total_steps: 4e6

magnet_coef: 0.15
final_magnet_coef: 0.02
exploration: 0.25
equal_stakes: yes
critic_reads_observation: yes

net_arch: [128, 128]
rollout_steps: 16
batch_size: 1024
optimizer: muon

eval_every: 1e6
eval_exploitability: yes
eval_against: expert
threads: 1

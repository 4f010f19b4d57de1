# R-NaD, as tuned for the benchmark: thirtyone train examples/rnad.yaml
algorithm: rnad.py:RNaD
rules: small
total_steps: 4e6

exploration: 0.25
logit_limit: 6
trace_lambda: 0.5
critic_reads_observation: yes

net_arch: [128, 128]
batch_size: 1024
learning_rate: 2e-3
muon_learning_rate: 0.01

eval_every: 1e6
eval_exploitability: yes
eval_against: expert

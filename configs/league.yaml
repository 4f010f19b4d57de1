# One agent for several table sizes and rule sets, against a mix of opponents.
algorithm: ppo
seed: 0
total_steps: 2e7
players: [2, 3, 4, 6]
rules: [texas, scat, {preset: scat, county: yes}]

opponents:
  self: 4
  past: 3      # snapshots, most often those that still win
  expert: 1    # a checkpoint's path or FILE.py:Class works here too
  guide: 1
snapshot_every: 1e6
max_snapshots: 8
equal_stakes: yes   # else two-player rounds, where a life weighs most, drown out the rest
eval_matches: 6000

# One agent for several table sizes and rule sets, against a mix of opponents.
total_steps: 2e7
players: [2, 3, 4, 6]
rules: [texas, scat, {preset: scat, county: yes}]
opponents:
  self: 4
  past: 3      # snapshots, most often those that still win
  expert: 1    # a checkpoint's path or FILE.py:Class works here too
  guide: 1
eval_matches: 6000

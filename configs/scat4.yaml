# Four-player scat by self-play.
algorithm: ppo
seed: 0
total_steps: 1e7
players: 4
rules: scat

share_exponent: 1.7   # prices the knocker's double loss as the chance to win does
equal_stakes: yes

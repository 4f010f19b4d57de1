# The network that `champion` plays once two players are left. It starts from the one for larger tables.
algorithm: playout
seed: 31
start_from: champion
total_steps: 7e6
rules: [texas, texas, texas, texas, texas, texas, texas, texas, texas, scat, scat, scat, scat, scat, blitz, county, blind, points, wild, high_low]

tables: 4000
batch_size: 1024
learning_rate: 8e-4
temperature: 0.15
final_temperature: 0.03
compare_within: 0.35

eval_matches: 8000
eval_against: [guide, expert]

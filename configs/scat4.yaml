# Four-player scat by self-play.
players: 4
rules: scat

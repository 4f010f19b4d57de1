algorithm: nfsp.py:NFSP
rules: small

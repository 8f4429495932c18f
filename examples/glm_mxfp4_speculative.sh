#!/usr/bin/env bash
# SGLang 0.5.10 can't load this checkpoint's draft layer. Later releases can.
python3 -m sglang.launch_server --model-path /data/models/GLM-5-mxfp4/ --tp 8 --trust-remote-code \
    --speculative-algorithm EAGLE --speculative-num-steps 3 --speculative-eagle-topk 1 \
    --speculative-num-draft-tokens 4

#!/usr/bin/env bash
# The path names one MiniMax H3 partition, and the variant asks for the other.
sglang serve --model-path /models/minimax-h3-ref2va --model-variant fl2va

# In this checkpoint, the Ref2VA folder holds a second copy of the FL2VA weights.
sglang serve --model-path ./MiniMax-H3 --model-variant ref2va

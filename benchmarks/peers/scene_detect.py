"""One of PySceneDetect's detectors, at its defaults: python scene_detect.py Adaptive FILE..."""

import json
import sys

import scenedetect

name, *files = sys.argv[1:]
for file in files:
    scenes = scenedetect.detect(file, getattr(scenedetect, f"{name}Detector")())
    print(json.dumps([start.seconds for start, _ in scenes[1:]]))

"""The live service: camera, workers, judge and PLC link under one supervisor."""

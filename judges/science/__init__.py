"""Agreement, calibration and correction, with no Django."""

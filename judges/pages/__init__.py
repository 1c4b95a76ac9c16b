"""The pages of judges, labellers and calibration reports."""

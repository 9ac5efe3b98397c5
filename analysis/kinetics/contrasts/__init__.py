"""The statistical tests behind `analysis.kinetics.compare`."""

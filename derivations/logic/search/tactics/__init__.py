"""Tactics: functions from a goal to a theorem. They depend on `ProverProtocol`, not on `Prover`."""

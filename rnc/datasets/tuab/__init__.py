"""TUAB: age from the normal clinical EEG of the TUH Abnormal corpus."""

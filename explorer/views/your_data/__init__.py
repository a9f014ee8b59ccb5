"""The Your data tab: measured logs, from files to fixes."""

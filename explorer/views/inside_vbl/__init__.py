"""The Inside VBL tab: one run of the algorithm, iteration by iteration."""

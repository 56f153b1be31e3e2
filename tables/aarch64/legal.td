// What the combiner may make after legalization.

-- A pairing that is called off stays until it expires, so that whoever opens its link is told why.
ALTER TABLE pairings ADD COLUMN called_off TEXT;

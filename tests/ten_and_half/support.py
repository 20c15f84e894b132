def draws(left):
    """For the plain models: each next card's half points, its chance, and the cards then left."""
    for value, count in enumerate(left):
        if count:
            rest = (*left[:value], count - 1, *left[value + 1 :])
            yield max(2 * value, 1), count / sum(left), rest

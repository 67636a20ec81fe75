"""What the learnt back ends share: messages as words and slots, and the checks on a drafted reply."""

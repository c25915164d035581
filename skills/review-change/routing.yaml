version: 1
should:
  - Review my changes before I commit.
  - Look over this branch and tell me if it is safe to merge.
  - Is there anything wrong with the last commit?
should_not:
  - Explain how the cart works out its total.
  - The reviewer asked me to rename total to subtotal. Please do that.

% A model is shown as its prime implicants, which also tell two models apart.

#show term/2.
#show literal/4.
#show chosen/2.

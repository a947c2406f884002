"""For Transform, which imports a function faster than it packages a module file."""


def double_x(inputs):
    return {"x_xf": inputs["x"] * 2}

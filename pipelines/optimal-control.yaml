# Optimal control: swing a pendulum from hanging to upright in six seconds with a motor too weak to
# lift it directly. The trapezoidal rule makes this a sparse problem in 3,000 variables.
problem:
  use: formula
  define: {n: 1000, h: 6/(n - 1), gravity: 4}
  variables:
    angle: {size: n, start: pi*i/n}
    speed: {size: n, start: 0}
    torque: {size: n, start: 0, min: -2, max: 2}
  minimize: h*sum(torque[i]^2 for i in 1..n)
  subject_to:
    - angle[1] == 0
    - speed[1] == 0
    - angle[n] == pi
    - speed[n] == 0
    - angle[i+1] == angle[i] + h/2*(speed[i] + speed[i+1]) for i in 1..n-1
    - >-
      speed[i+1] == speed[i]
      + h/2*(torque[i] + torque[i+1] - gravity*(sin(angle[i]) + sin(angle[i+1]))) for i in 1..n-1
optimizer: kkt

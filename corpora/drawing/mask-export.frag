#version 460
layout(location = 0) out vec4 colour;
void main() {
    gl_SampleMask[0] = int(gl_FragCoord.x) + 3 * int(gl_FragCoord.y);
    colour = vec4(3.0, gl_FragCoord.xy, 1.0);
}

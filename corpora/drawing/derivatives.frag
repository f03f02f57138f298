#version 460
layout(location = 0) noperspective in vec4 varied;
layout(location = 0) out vec4 colour;
layout(location = 1) out vec4 other;
void main() {
    float curved = varied.x * varied.w + gl_FragCoord.x * gl_FragCoord.y;
    colour = vec4(dFdxFine(curved), dFdyFine(curved), fwidthFine(curved), dFdyFine(dFdxFine(curved)));
    other = vec4(dFdx(varied.x), dFdy(varied.y), dFdxCoarse(varied.z), dFdyCoarse(varied.w));
}

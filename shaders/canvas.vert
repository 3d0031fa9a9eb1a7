uniform vec2 screen;
layout(location = 0) in vec4 corner; // on the screen; within the shape, or in the text's texture
layout(location = 1) in vec4 form;   // half width, half height, corner radius; 1 for text, 2 for an image
layout(location = 2) in vec4 paint;
out vec2 within;
flat out vec4 shape, tint;

void main()
{
    within = corner.zw;
    shape = form;
    tint = paint;
    gl_Position = vec4(corner.xy / screen * vec2(2.0, -2.0) + vec2(-1.0, 1.0), 0.0, 1.0);
}
